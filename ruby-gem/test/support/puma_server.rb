# frozen_string_literal: true

# A real Puma with two workers, which listens on @port during a block.
module PumaServer
  def with_puma(env, *arguments, chdir: directory)
    log = File.join(directory, "puma.log")
    puma = spawn(env, "puma", *arguments, chdir:, %i[out err] => log)
    wait_until("Puma's workers have booted") { File.read(log).scan(/Worker \d.* booted/).size == 2 }
    @port = File.read(log)[%r{Listening on http://127.0.0.1:(\d+)}, 1]
    yield
  rescue Minitest::Assertion => e
    raise e, [e.message, *File.readlines(log).last(30)].join("\n")
  ensure
    Process.kill(:TERM, puma) && Process.wait(puma) if puma
  end
end
