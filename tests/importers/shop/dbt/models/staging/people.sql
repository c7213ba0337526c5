select * from main.customers
