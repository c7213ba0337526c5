apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
status: active
schema:
  - name: Orders
    physicalName: orders
    quality:
      - {id: pass_rows, metric: rowCount, mustBeGreaterOrEqualTo: 8}
      - {id: fail_between_is_strict, metric: rowCount, mustBeBetween: [8, 20]}
      - {id: pass_two_bounds, metric: rowCount, mustBeGreaterThan: 7, mustBeLessOrEqualTo: 8}
      - {id: pass_not_empty, metric: rowCount, mustNotBe: 0}
      - {id: pass_pairs, metric: duplicateValues, arguments: {properties: [Order, code]}, mustBe: 0}
      - {id: pass_truth, type: sql, query: "SELECT MIN(amount) >= 0 FROM {object};", mustBe: true}
    properties:
      - name: Order
        physicalName: id
        logicalType: integer
        primaryKey: true
        quality:
          - {id: fail_two_nulls, metric: nullValues, mustBeLessThan: 2}
          - {id: pass_a_quarter, metric: nullValues, mustBeLessOrEqualTo: 25, unit: percent}
          - {id: warning_by_severity, metric: nullValues, mustBe: 0, severity: warning}
          - {id: pass_two_repeats, metric: duplicateValues, mustBe: 2}
      - name: customer_id
        relationships: [{to: customers.id}]
      - name: status
        logicalType: string
        quality:
          - {id: pass_null_is_valid, metric: invalidValues, arguments: {validValues: [paid, open, lost]}, mustBe: 0}
          - {id: pass_before_3_1, rule: validValues, validValues: [paid, open, lost]}
          - {id: fail_query, type: sql, query: "SELECT COUNT(*) FROM ${object} WHERE ${property} = 'lost'", mustBe: 0}
      - name: code
        logicalTypeOptions: {maxLength: 5, pattern: "^AB"}
        quality:
          - {id: pass_null_is_missing, metric: missingValues, arguments: {missingValues: ["", n/a]}, mustBe: 3}
          - {id: pass_pattern_searches, metric: invalidValues, arguments: {pattern: AB}, mustBe: 2}
      - name: amount
        logicalType: number
        logicalTypeOptions: {exclusiveMinimum: 0, maximum: 100, multipleOf: 10}
      - {name: loaded_at, logicalType: timestamp, required: true}
  - name: customers
    properties:
      - {name: id, logicalType: string, unique: true}
      - {name: email, logicalTypeOptions: {format: email}}
slaProperties:
  - {property: latency, value: 1, unit: d, element: Orders.loaded_at}
