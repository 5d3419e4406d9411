# frozen_string_literal: true

class CategoriesController < ApplicationController
  def index
    @categories = Category.order(:id)
  end
end
