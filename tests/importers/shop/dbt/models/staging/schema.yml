version: 2
models:
  - name: people
    config: {alias: customers}
    columns:
      - name: id
        tests:
          - not_null: {name: warning_by_its_folder}
          - unique: {name: pass_one_null}
      - name: email
        tests:
          - not_null: {name: fail_despite_its_folder, severity: error}
