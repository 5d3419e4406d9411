# frozen_string_literal: true

# Forks workers and kills each at a random moment: workers.rb DIRECTORY KILLS SEED.
# kills_test.rb describes the work, which workers.php and workers.c do too.
require "io/wait"
require "larder"

STORE = Larder::Store.open("kills", directory: ARGV[0], timeout: 60)

def check(what, condition)
  raise "Ruby: wrong #{what}" unless condition
end

def value(key, number = rand(1_000_000))
  length = { 50 => 100_000, 10 => 20_000 }.find { |period, _| (number % period).zero? }&.last || (number % 3000)
  "#{key}:#{number}:#{(97 + (number % 26)).chr * length}"
end

def check_value(key, found)
  check(key, found.nil? || found == value(key, found.byteslice(key.size + 1, 7).to_i))
end

def use_entry
  key = "v#{rand(4000)}"
  case rand(20)
  when 0 then STORE.set(key, value(key), ttl: 0.005)
  when 1..9 then STORE.set(key, value(key))
  when 10 then STORE.delete(key)
  when 11 then check_value(key, STORE.remember(key, tags: ["tag#{rand(10)}"]) { value(key) })
  else check_value(key, STORE.get(key))
  end
end

def use_batch
  STORE.create_list("batch", [{ "n" => rand(1_000_000) }] * 50) if rand(4).zero?
  check("batch", STORE.list("batch").facets("n").values == [50])
end

def check_ledgers(acknowledged)
  numbers = [STORE.list("ledger").find("ruby")["n"], STORE.get("ledger:ruby", default: acknowledged)]
  check("ledger: #{numbers} after #{acknowledged}", numbers.all?(acknowledged..acknowledged + 1))
end

def write_ledgers(number)
  STORE.list("ledger").update("ruby", { "n" => number })
  STORE.set("ledger:ruby", number)
end

def work(acknowledged, parent)
  check_ledgers(acknowledged)
  (acknowledged + 1..).each do |number|
    write_ledgers(number)
    parent.syswrite(".")
    10.times { use_entry }
    STORE.increment("visits")
    use_batch
  end
end

# Gives how many more numbers the worker acknowledged.
def fork_and_kill(acknowledged, seed, waits)
  IO.pipe do |from_worker, parent|
    worker = fork do
      srand(seed)
      work(acknowledged, parent)
    rescue StandardError => e
      warn e.full_message
      exit!(1)
    end
    parent.close
    from_worker.wait_readable if waits
    sleep(rand * 0.0015)
    Process.kill(:KILL, worker)
    check("end", Process.wait2(worker).last.termsig == Signal.list["KILL"])
    from_worker.read.size
  end
end

srand(Integer(ARGV[2]))
puts(Integer(ARGV[1]).times.inject(0) { |sum, turn| sum + fork_and_kill(sum, rand(1 << 30), turn % 4 != 0) })
