version: 2
sources:
  - name: raw
    schema: main
    config:
      loaded_at_field: loaded_at
      freshness: {warn_after: {count: 12, period: hour}, error_after: {count: 2, period: day}}
    tables:
      - name: sales
        identifier: orders
      - name: refunds
        config: {freshness: null}
        columns:
          - name: id
            data_tests:
              - not_null: {name: pass_on_no_rows}
              - unique: {name: pass_no_keys_on_no_rows, config: {error_if: ">1"}}
models:
  - name: orders
    data_tests:
      - unique: {name: pass_joined_key, arguments: {column_name: "id || '-' || code"}}
      - not_null: {name: fail_null_sum, arguments: {column_name: id + amount}}
    columns:
      - name: id
        data_tests:
          - unique: {name: fail_repeated}
          - unique: {name: pass_nulls_are_no_repeats, config: {where: id is null or id > 1}}
          - unique: {name: warning_one_key_three_rows, config: {error_if: ">1"}}
          - not_null: {name: fail_nulls}
          - not_null: {name: warning_by_severity, config: {severity: warn}}
          - not_null: {name: warning_two_nulls, config: {error_if: ">2", warn_if: ">1"}}
          - not_null: {name: fail_two_nulls, config: {error_if: ">=2"}}
          - not_null: {name: pass_two_nulls, config: {error_if: ">5", warn_if: ">2"}}
          - not_null: {name: pass_error_if_is_ignored, config: {severity: warn, error_if: ">0", warn_if: ">2"}}
      - name: status
        data_tests:
          - accepted_values: {name: fail_lost, arguments: {values: [paid, open]}}
          - accepted_values: {name: pass_null_is_accepted, values: [paid, open, lost]}
          - accepted_values: {name: fail_case, values: [PAID, open, lost]}
          - name: warning_one_bad_value
            test_name: accepted_values
            arguments: {values: [paid, open]}
            config: {error_if: ">1"}
          - accepted_values:
              name: fail_three_bad_rows
              values: [paid, open]
              config: {error_if: ">1", fail_calc: "coalesce(sum(n_records), 0)"}
          - accepted_values: {name: pass_unquoted, values: ["'paid'", "'open'", "lower('LOST')"], quote: false}
      - name: customer_id
        data_tests:
          - accepted_values: {name: pass_numbers, values: [1, 2, 3, 9], quote: false}
          - relationships: {name: fail_orphan, arguments: {to: ref('people'), field: id}}
          - relationships: {name: pass_null_is_no_orphan, to: ref('people'), field: id, where: "region = 'EU'"}
          - relationships: {name: fail_not_in_source, to: "source('raw', 'sales')", field: id}
          - accepted_values: {name: fail_quoted_numbers, values: ["1", "2", "3"]}
      - name: "coalesce(code, 'none')"
        data_tests:
          - not_null: {name: pass_expression_as_a_column}
          - unique: {name: pass_unique_expression}
      - name: amount
        quote: true
        data_tests:
          - unique: {name: warning_quoted_column, config: {warn_if: "=1", error_if: ">1"}}
          - not_null: {name: fail_with_a_limit, config: {limit: 5}}
