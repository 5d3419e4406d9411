# frozen_string_literal: true

require_relative "../rails/rails_helper"

# Action View is loaded in a fork, since it subscribes to events.
class FragmentsTest < RailsTest
  PAGE = <<~ERB.delete("\n")
    <% cache "page" do %>[
    <%= render partial: "shop/item", collection: @items, cached: true %>
    <% cache "foot", tags: "foot" do %><%= @log.call("f") %><% end %>
    ]<% end %>
  ERB
  ITEM = "<%= @log.call(item) %><% cache [item, 1], tags: item do %>!<% end %>"
  TEMPLATES = { "shop/page.html.erb" => PAGE, "shop/_item.html.erb" => ITEM }.freeze

  def test_a_tag_renders_again_its_fragment_and_those_around_it_only
    steps = child do
      controller = shop_controller
      [nil, nil, "b", "foot", "a", "other"].map do |tag|
        cache.invalidate(tag)
        rendered = []
        log = ->(name) { rendered.push(name).last }
        [String.new(controller.render(template: "shop/page", assigns: { items: %w[a b c], log: })), rendered.join]
      end
    end.result

    assert_equal ["[a!b!c!f]"], steps.map(&:first).uniq
    assert_equal ["abcf", "", "b", "f", "a", ""], steps.map(&:last)
  end

  private

  def shop_controller
    require "action_controller"
    require "action_view"
    require "action_view/testing/resolvers"
    ActionView::PartialRenderer.collection_cache = cache
    Object.const_set(:ShopController, Class.new(ActionController::Base)).tap do |controller|
      controller.view_paths = [ActionView::FixtureResolver.new(TEMPLATES)]
      controller.perform_caching = true
      controller.cache_store = cache
    end
  end
end
