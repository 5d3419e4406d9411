default: &default
  adapter: sqlite3
  database: <%= ENV.fetch("DATABASE", "db/shop.sqlite3") %>
  timeout: 5000

development: *default
production: *default
