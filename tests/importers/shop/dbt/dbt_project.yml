name: shop
profile: shop
data_tests:
  shop:
    staging:
      +severity: warn
