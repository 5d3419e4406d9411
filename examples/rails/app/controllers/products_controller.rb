# frozen_string_literal: true

class ProductsController < ApplicationController
  # There are no sessions to protect, and this lets curl make a change.
  skip_forgery_protection

  def update
    Product.find(params[:id]).update!(params.permit(:name, :price))
    head :no_content
  end
end
