# frozen_string_literal: true

require "open3"
require_relative "../test_helper"

# Boots small Rails applications, each in a process of its own, to see which store they use.
class DeploymentTest < LarderTest
  def setup
    @home = File.join(directory, "apps")
  end

  def test_all_releases_of_an_application_share_a_store_and_no_other_does
    rails("shop/releases/1", 'Rails.cache.write_multi({ "kept" => 1, "deleted" => 2 })')
    rails("shop/releases/2", 'Rails.cache.delete("deleted")')
    File.symlink("releases/1", File.join(@home, "shop/current"))
    reading = 'print Rails.cache.read_multi("kept", "deleted").keys.inspect'

    assert_equal '["kept"]', rails("shop/current", reading)
    assert_equal %w[[] []], [rails("other/releases/1", reading), rails("shop/current", reading, env: "staging")]
    assert_equal 3, stores.size
  end

  def test_a_command_that_never_touches_the_cache_creates_nothing
    assert_match(/the store "shop-production-\h{12}"/,
                 rails("shop", "Rails.application.eager_load!; print Rails.cache.inspect"))
    assert_empty stores
  end

  def test_each_parallel_test_worker_has_an_empty_cache_of_its_own
    output = rails("shop", <<~RUBY, env: "test", options: { name: "shop" })
      Rails.cache.write("booted", true)
      require "active_support/testing/autorun"
      class ParallelTest < ActiveSupport::TestCase
        parallelize(workers: 2)
        60.times do |number|
          test number.to_s do
            assert_nil Rails.cache.read("booted")
            assert_equal Process.pid, Rails.cache.fetch("worker") { Process.pid }
            sleep 0.002
          end
        end
      end
    RUBY

    assert_match(/60 runs, 120 assertions, 0 failures, 0 errors/, output)
    assert_empty stores
  end

  def test_a_console_run_as_root_makes_and_shares_the_store_of_the_user_who_owns_tmp
    skip "giving files away needs root" unless Process.euid.zero?
    FileUtils.mkdir_p(tmp = File.join(@home, "shop/tmp"))
    File.chown(1, nil, tmp)

    assert_equal %w[1 2], Array.new(2) { rails("shop", 'print Rails.cache.increment("visits")') }
    assert_equal 1, File.stat(File.join(directory, stores.first)).uid
  end

  def test_a_small_filesystem_is_logged_once
    skip "mounting needs root" unless system("unshare", "--mount", "true", err: File::NULL)
    FileUtils.mkdir_p(small = File.join(directory, "small"))
    mount = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=64m none "$0" && exec "$@"', small]
    log = rails("shop", <<~RUBY, options: { directory: small }, wrapper: mount)
      Rails.logger = Logger.new($stdout)
      100.times { |number| Rails.cache.write(number, "x" * 1_000_000) or abort }
    RUBY

    assert_equal %w[INFO WARN], log.scan(/(\w+) -- :/).flatten
    assert_match(%r{#{small}/larder-shop-production-\h+, of 32 MB.*--shm-size}m, log)
  end

  private

  def stores
    Dir.children(directory).grep(/\Alarder-/)
  end

  def rails(folder, code, env: "production", options: {}, wrapper: [])
    FileUtils.mkdir_p(root = File.join(@home, folder))
    File.write(File.join(root, "config.ru"), "")
    File.write(script = File.join(root, "script.rb"), application({ directory:, **options }) + code)
    output, errors, status = Open3.capture3({ "RAILS_ENV" => env }, *wrapper, RbConfig.ruby, script, chdir: "/")

    assert_predicate status, :success?, output + errors
    output
  end

  def application(options)
    <<~RUBY
      require "logger"
      require "rails"
      module Shop
        class Application < Rails::Application
          config.load_defaults Rails::VERSION::STRING.to_f
          config.cache_store = :larder_store, #{options.inspect}
          config.eager_load = false
          config.logger = Logger.new(nil)
          config.secret_key_base = "for a test"
        end
      end
      Rails.application.initialize!
    RUBY
  end
end
