# frozen_string_literal: true

require "minitest/autorun"
require_relative "page"

# Links lead somewhere, and the tables of pages and of suites are complete.
class LinksTest < Minitest::Test
  def test_relative_links_resolve
    broken = Page.all.flat_map do |page|
      page.relative_links.reject { |link| resolves?(page, link) }.map { |link| "#{page.path}: #{link}" }
    end

    assert_empty broken
  end

  def test_the_readme_links_to_every_page
    assert_empty Dir["docs/*.md"] - Page.new("README.md").relative_links
  end

  def test_every_suite_is_described
    suites = Dir["scripts/suites/**/*"].select { |path| File.file?(path) }.map { |path| File.basename(path) }

    assert_empty suites - Page.new("docs/testing.md").prose.scan(/`(.*?)`/).flatten
  end

  private

  def resolves?(page, link)
    file, anchor = link.split("#", 2)
    target = file.empty? ? page.path : File.join(File.dirname(page.path), file)
    File.exist?(target) && (anchor.nil? || Page.new(target).anchors.include?(anchor))
  end
end
