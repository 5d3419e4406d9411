# frozen_string_literal: true

# Who is online, and which of a user's friends are.
require "larder"

# A sorted set holds each user under the time of their last request.
class Presence
  AWAY_AFTER_SECONDS = 300

  def initialize(db)
    @db = db
  end

  def seen(user, at: Time.now)
    @db.zadd("online", :gt, at.to_i, user)
  end

  def befriend(one, other)
    @db.transaction do |tx|
      tx.sadd("friends:#{one}", other)
      tx.sadd("friends:#{other}", one)
    end
  end

  # The most recently seen come first.
  def online
    forget_absent
    @db.zrange("online", 0, -1, rev: true)
  end

  def friends_online(user)
    forget_absent
    @db.zinter(2, "online", "friends:#{user}").reverse
  end

  private

  def forget_absent
    @db.zremrangebyscore("online", "-inf", Time.now.to_i - AWAY_AFTER_SECONDS)
  end
end

store = Larder::Store.open("recipes", directory: ENV.fetch("LARDER_DIRECTORY", "/dev/shm"))
presence = Presence.new(store.structures)
%w[bob cy dee].each { |friend| presence.befriend("ann", friend) }
{ "ann" => 0, "bob" => 20, "eve" => 40, "dee" => 60, "cy" => 900 }.each do |user, seconds_ago|
  presence.seen(user, at: Time.now - seconds_ago)
end

puts "Online: #{presence.online.join(", ")}"
puts "Ann's friends online: #{presence.friends_online("ann").join(", ")}"
