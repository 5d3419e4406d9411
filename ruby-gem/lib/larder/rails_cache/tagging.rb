# frozen_string_literal: true

module Larder
  module RailsCache
    # Tags. Each value is computed in a frame, which collects the tags of whatever is read or written
    # meanwhile. Rails writes the value some time later, so until then the frame waits under the
    # value's key, where the native side finds it.
    module Tagging
      # Makes a miss of every entry that has one of the tags, in any namespace.
      def invalidate(*tags)
        names = tag_names(tags)
        local_cache&.clear
        instrument(:invalidate, names.join(", ")) { failsafe(returning: false) { |store| store.invalidate(names) } }
      end

      def fetch_multi(*names)
        return super unless block_given?

        # Newer Rails has a local cache answer this without read_multi_entries.
        local_cache&.clear if Frame.current
        options = names.last if names.last.is_a?(Hash) && names.last.extractable_options?
        with_computations { super { |name| compute(name, options) { yield name } } }
      end

      # Surrounds some computations and the writes of their values.
      def with_computations # :nodoc:
        outer = Thread.current[:larder_computed]
        Thread.current[:larder_computed] = nil
        yield
      ensure
        Thread.current[:larder_computed] = outer
      end

      # Runs the block, whose tags then go to the write of +name+.
      def compute(name, options, &) # :nodoc:
        frame = open_frame(options && options[:tags]) or return yield
        frame.enter(&).tap { assign_frame(frame, name, options) }
      end

      def open_frame(tags = nil) # :nodoc:
        failsafe { |store| Frame.new(store, false, tag_names(tags)) }
      end

      def assign_frame(frame, name, options = nil) # :nodoc:
        hold_frame(frame, normalize_key(name, @options.merge(options.to_h))) unless frame.empty?
      end

      private

      def hold_frame(frame, key)
        (Thread.current[:larder_computed] ||= {})[key.b] = frame
      end

      # Rails passes the key too from 7.2.
      def save_block_result_to_cache(name, *, options)
        with_computations { super { |*arguments| compute(name, options) { yield(*arguments) } } }
      end

      # A local cache does not know its entries' tags.
      def read_entry(key, **)
        Frame.current && local_cache ? use_temporary_local_cache(nil) { super } : super
      end

      def read_multi_entries(names, **)
        Frame.current && local_cache ? use_temporary_local_cache(nil) { super } : super
      end

      def tag_names(tags)
        [tags].flatten.compact.map { |tag| tag.is_a?(String) ? tag : tag_name(tag) }
      end

      def tag_name(tag)
        return tag.to_s if tag.is_a?(Symbol) || tag.is_a?(Integer)
        return model_tag(tag) if tag.is_a?(Class) && tag.respond_to?(:model_name)
        unless tag.class.respond_to?(:model_name) && tag.respond_to?(:id)
          raise ArgumentError, "a tag is a String, a Symbol, an Integer, a model or a record, not a #{tag.class}"
        end
        raise ArgumentError, "this #{tag.class} has no id to be a tag by; save it first" if tag.id.nil?

        "#{model_tag(tag.class)}/#{tag.id.to_param}"
      end

      # A row has one tag, whichever subclass it is loaded as.
      def model_tag(model)
        (model.respond_to?(:base_class) ? model.base_class : model).model_name.cache_key
      end
    end
  end
end
