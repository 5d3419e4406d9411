# frozen_string_literal: true

bind "tcp://127.0.0.1:#{ENV.fetch("PORT", 3000)}"
workers 2
threads 2, 2
preload_app!(ENV["PRELOAD"] != "0")
