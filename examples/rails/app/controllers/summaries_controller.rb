# frozen_string_literal: true

class SummariesController < ApplicationController
  def show
    # The relation gives the key a version, which changes with any product.
    json = Rails.cache.fetch(["summary", Product.all], expires_in: 1.hour, race_condition_ttl: 10) do
      { products: Product.count, total: Product.sum(:price), rendered: SecureRandom.hex(4) }.to_json
    end
    render json:
  end
end
