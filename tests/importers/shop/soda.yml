filter orders [eu]:
  where: (coalesce(status, '') <> 'lost' or amount is null)

configurations for customers:
  missing values for email: [n/a]

checks for orders:
  - row_count > 8: {name: fail_strictly_above}
  - row_count >= 8: {name: pass_at_least}
  - row_count between 8 and 9: {name: pass_between}
  - row_count between (8 and 9: {name: fail_between_open}
  - row_count != 0: {name: pass_not_empty}
  - row_count: {name: warning_zones, warn: when < 9, fail: when < 8}
  - row_count: {name: fail_outside, fail: when not between 1 and 7}
  - row_count = 2: {name: pass_filtered, filter: region = 'US'}
  - missing_count(id) < 2: {name: fail_two_missing}
  - missing_count(id) <= 2: {name: pass_two_missing}
  - missing_count(code) = 1: {name: pass_empty_text_is_not_missing}
  - missing_count(code) = 3: {name: pass_listed_and_null, missing values: [n/a, ""]}
  - missing_percent(id) < 25%: {name: fail_a_quarter}
  - missing_percent(id) <= 25: {name: pass_a_quarter}
  - missing_count(status): {name: warning_only, warn: when > 0}
  - duplicate_count(id) = 0: {name: fail_duplicates}
  - duplicate_count(id) = 1: {name: pass_one_key_three_rows}
  - duplicate_count(id, code) = 0: {name: pass_pairs}
  - duplicate_count(id, loaded_at) = 0: {name: pass_null_keys, filter: id is null}
  - duplicate_percent(id) < 13: {name: pass_an_eighth}
  - duplicate_percent(id) < 12.5: {name: fail_an_eighth}
  - invalid_count(status) = 0: {name: pass_null_is_not_invalid, valid values: [paid, open, lost]}
  - invalid_count(status) = 0: {name: fail_null_included, valid values: [paid, open, lost], include null: true}
  - invalid_count(status) = 3: {name: pass_three_invalid, invalid values: [lost]}
  - invalid_count(amount) = 0: {name: pass_inclusive, valid min: 0, valid max: 100}
  - invalid_count(code) = 0: {name: pass_regex_searches, valid regex: "AB-[0-9]", missing values: [n/a, ""]}
  - invalid_count(code) = 1: {name: pass_regex_anchored, valid regex: "^AB", missing values: [n/a, ""]}
  - invalid_count(code) = 2: {name: pass_regex_choice, valid regex: "^AB|2$"}
  - invalid_count(code) = 3: {name: pass_two_conditions, valid length: 4, invalid values: [n/a, xAB-2]}
  - invalid_percent(code) = 25: {name: pass_share_of_all_rows, valid length: 4, missing values: [n/a]}
  - invalid_count("code") = 2: {name: pass_quoted_name, valid min length: 4, missing values: [xAB-2]}
  - invalid_count(amount) <= 1: {name: fail_filter_and_range, valid min: 20, filter: region = 'EU' or region is null}
  - missing_percent(amount) = 20: {name: pass_share_of_the_filtered, filter: region = 'EU'}
  - duplicate_percent(id) = 20: {name: pass_repeats_of_the_filtered, filter: region = 'EU'}
  - valid_count(status) = 4: {name: pass_valid, valid values: [paid, open]}
  - avg(amount) = 30: {name: pass_mean}
  - sum(amount) < 210: {name: fail_sum}
  - min(amount) > 0: {name: pass_min_of_valid, valid min: 1}
  - max_length(code) = 5: {name: pass_longest}
  - percentile(amount, 0.8) = 40: {name: pass_percentile_is_a_value}
  - stddev(amount) between 33 and 34: {name: pass_sample_deviation}
  - values in (customer_id) must exist in customers (id): {name: fail_orphan}
  - values in (amount) must not exist in customers (id): {name: pass_no_overlap}
  - row_count same as customers: {name: fail_other_size}
  - failed rows: {name: pass_null_condition, fail condition: amount < 0}
  - failed rows: {name: fail_condition, fail condition: amount <= 0}
  - failed rows: {name: warning_query, fail query: SELECT * FROM orders WHERE amount > 30, warn: when > 1, fail: when > 2}
  - spread = 100: {name: pass_expression, spread expression: MAX(amount) - MIN(amount)}
  - regions > 2: {name: fail_query, regions query: SELECT COUNT(DISTINCT region) FROM orders}
  - freshness(loaded_at) < 1d: {name: pass_exactly_a_day}
  - freshness(loaded_at): {name: warning_age, warn: when > 23h30m, fail: when > 2d}
  - schema:
      name: fail_column_missing
      fail:
        when required column missing: [id, discount]
  - schema:
      name: warning_type
      warn:
        when wrong column type: {id: varchar}

checks for orders [eu]:
  - row_count = 6: {name: pass_in_partition}
  - failed rows: {name: pass_condition_in_partition, fail condition: amount = 30}
  - top = 100: {name: pass_expression_in_partition, top expression: MAX(amount) + 0}
  - row_count same as customers: {name: fail_size_of_partition}
  - values in (customer_id) must exist in customers (id): {name: pass_null_is_no_orphan}
  - values in (customer_id, region) must exist in customers (id, region): {name: fail_half_a_key}

checks for customers:
  - missing_count(email) = 2: {name: pass_configured}
  - invalid_count(email) = 1: {name: pass_format, valid format: email}

for each dataset T:
  datasets: [refunds]
  checks:
    - row_count > 0: {name: fail_empty}
    - missing_percent(id) = 0: {name: pass_no_rows_none_missing}
    - duplicate_percent(id) < 5: {name: pass_no_rows_no_repeats}
