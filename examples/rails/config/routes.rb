# frozen_string_literal: true

Rails.application.routes.draw do
  root "categories#index"
  resources :products, only: :update
  get "api/summary", to: "summaries#show"
end
