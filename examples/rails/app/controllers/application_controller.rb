# frozen_string_literal: true

class ApplicationController < ActionController::Base
  after_action { response.set_header("X-Worker", Process.pid.to_s) }
end
