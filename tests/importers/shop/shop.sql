-- A shop with planted faults. The checks beside this file start with the outcome that dbt or Soda gave them here.
CREATE TABLE customers (id INTEGER, region TEXT, email TEXT);
INSERT INTO customers VALUES (1, 'EU', 'ann@example.com'), (2, 'US', 'bob'), (3, 'EU', NULL), (NULL, 'US', 'n/a');
CREATE TABLE orders (
    id INTEGER, customer_id INTEGER, region TEXT, status TEXT, code TEXT, amount DECIMAL(8, 2), loaded_at TIMESTAMP
);
INSERT INTO orders VALUES
    (1, 1, 'EU', 'paid', 'AB-1', 10, '2024-03-01 05:00:00'),
    (1, 1, 'EU', 'paid', 'xAB-2', 20, '2024-03-01 05:00:00'),
    (1, 2, 'US', 'lost', 'AB-3', 0, '2024-03-01 05:00:00'),
    (4, 9, 'US', 'lost', 'n/a', 30, '2024-03-01 05:00:00'),
    (5, NULL, 'EU', 'lost', NULL, NULL, '2024-03-01 05:00:00'),
    (NULL, 3, 'EU', NULL, '', 40, '2024-03-01 05:00:00'),
    (NULL, NULL, NULL, 'open', 'AB-7', 100, '2024-03-01 05:00:00'),
    (8, 3, 'EU', 'open', 'AB-8', 10, '2024-03-02 05:00:00');
CREATE TABLE refunds (id INTEGER);
