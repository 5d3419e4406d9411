#!/usr/bin/env ruby
# frozen_string_literal: true

# Files for Docker and Kubernetes are only parsed.
require "yaml"

abort "it is not a map" unless YAML.load_stream(ENV.fetch("BLOCK")).all?(Hash)
