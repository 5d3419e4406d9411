# frozen_string_literal: true

# A Markdown file of the checkout.
class Page
  Block = Struct.new(:path, :line, :language, :code)

  FENCE = /^( *)```(.*)\n((?:.*\n)*?)\1```$/

  attr_reader :path

  def self.all
    Dir["*.md", "{docs,examples/*}/*.md"].map { |path| new(path) }
  end

  def initialize(path)
    @path = path
    @text = File.read(path)
  end

  def blocks
    @text.to_enum(:scan, FENCE).map do |indent, language, code|
      Block.new(path, Regexp.last_match.pre_match.count("\n") + 1, language, code.gsub(/^#{indent}/, ""))
    end
  end

  def prose
    @text.gsub(FENCE, "")
  end

  def relative_links
    prose.gsub(/`[^`\n]*`/, "").scan(/\]\(([^)\s]+)/).flatten.grep_v(/\A\w+:/)
  end

  # As GitHub makes them.
  def anchors
    names = prose.scan(/^#+ (.*)/).flatten.map do |heading|
      heading.gsub(/\]\(.*?\)/, "").downcase.gsub(/[^\p{Word} -]/, "").tr(" ", "-")
    end
    names.tally.flat_map { |name, count| [name, *(1...count).map { |repeat| "#{name}-#{repeat}" }] }
  end
end
