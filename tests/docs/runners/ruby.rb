#!/usr/bin/env ruby
# frozen_string_literal: true

require_relative "../preludes/names"

Object.new.extend(Names).run_block
