# frozen_string_literal: true

# `main.rb larder|peers`: the worker for Ruby.
require_relative "worker"
require_relative "lists"
require_relative "rails_cache"
require_relative "store_calls"
require_relative "structures"

RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable)

worker = Worker.new(peer: ARGV.first != "larder")
worker.offer("Ruby: %s", "", { "the clock and an empty call" => op(proc {}, nil) })
[RailsCache, StoreCalls, Structures, Lists].each { |part| part.new(worker).offer }
worker.serve
