# frozen_string_literal: true

require "json"
require "open3"
require "active_support"
require "active_support/cache"
require "active_support/cache/larder_store"

# Each way into one store. A face writes a hash of keys and values, and says which of a hash's
# values it does not read back exactly.
module Faces
  STORE = "shared"
  MISS = :miss

  def self.all(directory)
    [Apcu, PhpStore, RubyStore, Rails, C, Command].map { |face| face.new(directory) }
  end

  # Changes each part of a value, innermost first.
  def self.map(value, &change)
    case value
    when Array then change.call(value.map { |item| map(item, &change) })
    when Hash then change.call(value.to_h { |key, item| [map(key, &change), map(item, &change)] })
    else change.call(value)
    end
  end

  # What the faces share.
  class Face
    def initialize(directory)
      @directory = directory
    end

    def name = self.class.name
    def holds?(_value) = true

    # What a value becomes in this language, before it reaches the store.
    def own(value) = Faces.map(value) { |part| part.is_a?(Symbol) ? part.to_s : part }

    def write(values) = values.each { |key, value| set(key, value) }

    # `inspect` tells 1 from 1.0 and 0.0 from -0.0, and shows the order of keys and a wrong encoding.
    def misread(values)
      values.reject { |key, value| get(key, value).inspect == (value == MISS ? MISS : own(value)).inspect }.keys
    end

    def run(*command, input: "")
      output, errors, status = Open3.capture3(*command, stdin_data: input, binmode: true)
      raise "#{command.first} failed: #{errors}#{output}" unless [0, 1].include?(status.exitstatus)

      status.success? ? output : MISS
    end
  end

  # Larder::Store.
  class RubyStore < Face
    def store = @store ||= Larder::Store.open(STORE, directory: @directory)
    def own(value) = value
    def set(key, value) = store.set(key, value)
    def get(key, _like) = store.get(key, default: MISS)
    def increment(key) = store.increment(key)
  end

  # Rails.cache.
  class Rails < RubyStore
    def store = @store ||= ActiveSupport::Cache.lookup_store(:larder_store, name: STORE, directory: @directory)
    def set(key, value) = store.write(key, value)
    def get(key, _like) = store.read_multi(key).fetch(key, MISS)
  end

  # apcu_store and apcu_fetch. Values travel as PHP source, so that no decoder hides a difference.
  class Apcu < Face
    FUNCTIONS = <<~PHP
      function set($key, $value) { apcu_store($key, $value) or exit(3); }
      function get($key) { $value = apcu_fetch($key, $found); return $found ? [$value] : []; }
      function increment($key) { apcu_inc($key); }
    PHP

    # PHP has one empty array, and turns the key "7" into 7.
    def own(value)
      Faces.map(super) do |part|
        next part unless part.is_a?(Hash)
        next [] if part.empty?

        part.transform_keys { |key| key.to_s == key.to_s.to_i.to_s ? key.to_i : key }
      end
    end

    def write(values) = php(values.map { |key, value| "set(#{literal(key)}, #{literal(value)});" }.join)
    def increment(key) = php("increment(#{literal(key)});")

    def misread(values)
      checks = values.map do |key, value|
        expected = literal(value == MISS ? [] : [value])
        "if (serialize(get(#{literal(key)})) !== serialize(#{expected})) echo #{literal("#{key}\n")};"
      end
      php(checks.join).lines(chomp: true)
    end

    def php(code)
      settings = { extension: ENV.fetch("LARDER_SO"), "larder.store": STORE, "larder.directory": @directory }
      run("php", "-n", *settings.map { |name, value| "-d#{name}=#{value}" },
          input: "<?php #{self.class::FUNCTIONS} #{code}")
    end

    private

    def literal(value)
      case value
      when String, Symbol then "hex2bin('#{value.to_s.unpack1("H*")}')"
      when Integer then "unpack('q', #{literal([value].pack("q"))})[1]"
      when Float then "unpack('d', #{literal([value].pack("d"))})[1]"
      when Array then literal(value.each_index.zip(value).to_h)
      when Hash then "[#{value.map { |pair| pair.map { |part| literal(part) }.join(" => ") }.join(", ")}]"
      else value.to_json
      end
    end
  end

  # Larder\Store.
  class PhpStore < Apcu
    FUNCTIONS = <<~'PHP'
      function set($key, $value) { Larder\Store::default()->set($key, $value); }
      function get($key) { return array_values(Larder\Store::default()->getMany([$key])); }
      function increment($key) { Larder\Store::default()->increment($key); }
    PHP
  end

  # The C library: strings and integers directly, and the rest as JSON.
  class C < Face
    def holds?(value)
      return true if value.is_a?(String)

      Faces.map(value) do |part|
        return false if part.is_a?(Float) && !part.finite?
        return false if part.is_a?(String) && part.encoding == Encoding::BINARY
      end
      true
    end

    def own(value) = Faces.map(super) { |part| part.is_a?(Hash) ? part.transform_keys(&:to_s) : part }
    def increment(key) = call("increment", key)
    def query(list, json) = call("query", list, json)
    def command(name, *words) = call("call", name, words.join("\n")).force_encoding("UTF-8").lines(chomp: true)

    def set(key, value)
      call("set_#{form(value)}", key, form(value) == :string ? value : JSON.generate(value, max_nesting: false))
    end

    def get(key, like)
      printed = call("get_#{form(like)}", key)
      return MISS if printed == MISS

      text = printed.dup.force_encoding("UTF-8")
      return text.valid_encoding? ? text : printed if form(like) == :string

      JSON.parse(text, max_nesting: false)
    end

    private

    def form(value) = { String => :string, Integer => :integer }.fetch(value.class, :json)

    def call(operation, key, input = "")
      run(ENV.fetch("C_PEER"), STORE, "directory=#{@directory}", operation, key, input:)
    end
  end

  # The larder command.
  class Command < C
    undef increment

    def query(list, json) = larder("list", "query", list, "--json", "--query", json).chomp
    def command(*words) = JSON.parse(larder("call", *words, "--json"))

    def larder(*arguments, input: "")
      run(ENV.fetch("LARDER"), "--store", STORE, "--directory", @directory, *arguments, input:)
    end

    private

    def call(operation, key, input = "")
      command, form = operation.split("_")
      larder(command, key, *("--json" unless form == "string"), input:)
    end
  end
end
