# frozen_string_literal: true

# Rack::Attack counts in Rails.cache, so the limit holds for all workers together.
Rack::Attack.throttle("api", limit: 50, period: Integer(ENV.fetch("THROTTLE_SECONDS", 60))) do |request|
  request.ip if request.path.start_with?("/api/")
end
