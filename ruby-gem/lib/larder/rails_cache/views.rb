# frozen_string_literal: true

require "delegate"

module Larder
  module RailsCache
    # Action View reads a fragment, renders it and writes it in separate calls, so it has to be told
    # to render each one in a frame.
    module Views
      # For the +cache+ helper.
      module Fragments
        private

        def write_fragment_for(name, options, &render)
          cache = controller.cache_store
          return super unless cache.is_a?(Tagging)

          key = controller.combined_fragment_cache_key(name)
          cache.with_computations { super { |*arguments| cache.compute(key, options) { render.call(*arguments) } } }
        end
      end

      # The members of a collection that have to be rendered, each in a frame of its own.
      class Members < SimpleDelegator
        def initialize(members, cache, frames)
          super(members)
          @cache = cache
          @frames = frames
        end

        def each_with_info
          return enum_for(:each_with_info) unless block_given?

          __getobj__.each_with_info do |*member|
            frame = @frames.push(@cache.open_frame).last
            frame ? frame.enter { yield(*member) } : yield(*member)
          end
        end
      end

      # For <tt>cached: true</tt>.
      module Collections
        private

        def cache_collection_render(payload, view, template, collection)
          return super unless collection_cache.is_a?(Tagging) && will_cache?(@options, view)

          @larder_frames = []
          collection_cache.with_computations do
            super { |missing| yield Members.new(missing, collection_cache, @larder_frames) }
          end
        end

        def fetch_or_cache_partial(cached_partials, template, order_by:)
          order_by.reject { |key| cached_partials[key] }.zip(@larder_frames.to_a) do |key, frame|
            collection_cache.assign_frame(frame, key) if frame
          end
          super
        end
      end

      ActiveSupport.on_load(:action_view) do
        prepend Fragments
        ActionView::CollectionRenderer.prepend(Collections)
      end
    end
  end
end
