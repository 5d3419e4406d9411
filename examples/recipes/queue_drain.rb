# frozen_string_literal: true

# `queue_drain.rb [WORKER [IDLE_SECONDS]]` adds up the orders that queue_fill.php queues.
# Give each worker a name of its own, and the same one when it is restarted.
require "json"
require "larder"

db = Larder::Store.open("recipes", directory: ENV.fetch("LARDER_DIRECTORY", "/dev/shm")).structures
in_hand = "orders:in-hand:#{ARGV.fetch(0, "worker")}"
idle_seconds = ARGV.fetch(1, 5)

# An order is always in one of the two lists, so the one that a killed worker held is still there.
while (order = db.lindex(in_hand, 0) || db.blmove("orders", in_hand, :right, :left, idle_seconds))
  cents = JSON.parse(order).fetch("cents")
  db.transaction do |tx|
    tx.hincrby("sales", "orders", 1)
    tx.hincrby("sales", "cents", cents)
    tx.lpop(in_hand)
  end
end

orders, cents = db.hmget("sales", "orders", "cents").map(&:to_i)
puts "#{orders} orders so far, worth #{cents} cents"
