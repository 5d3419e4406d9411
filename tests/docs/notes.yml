# What single blocks need, by page and by some text that the block contains.
#
#   unrun:    why the block is not run
#   without:  the starts of lines to leave out, each with the reason
#   replace:  text to replace
#   then:     code to run after the block
#   prints:   text that the output must contain
#   with:     a shell command that runs $BLOCK, for a block that is data
#   needs:    a variable without which the test is skipped

README.md:
  scripts/demo: {unrun: the suite php-demo runs the demo}
  rememberList: {then: "expect_same([1], array_column($page, 'id'));"}

docs/c.md:
  ./visits: {prints: "Hello, visitor 1"}
  larder_set_json: {prints: '{"title":"Tea"}'}
  larder_remember:
    then: if (larder_get(store, "home", 4, &page) != LARDER_OK) return 1;
  larder_list_query: {then: puts(value.data);, prints: '[{"id":1,"rate":5}]'}

docs/install.md:
  scripts/build php: {unrun: it builds and installs}
  phpenmod: {unrun: it changes the machine's PHP}
  pie install: {unrun: Debian has no PIE; the suite packaging runs the steps by which it compiles}
  pecl install: &packaging {unrun: "it compiles or installs, as the suite packaging does in a scratch folder"}
  phpize: *packaging
  composer require: *packaging
  "git:": *packaging
  gem install: *packaging
  cargo install: *packaging
  make install: *packaging

docs/lists.md:
  '"anyOf"':
    with: larder list query places --query "$BLOCK"
    prints: Da Mario
  title contains:
    with: xargs -d '\n' -n1 larder list query places --count --where < <(printf %s "$BLOCK")

docs/moving-from-in-memory-list.md:
  findListByUuid: {then: "expect_same([1, 2], array_column($results, 'id'));"}

docs/operations.md:
  "#1f0c":
    with: head -n1 < <(larder --store shop dashboard 2>&1)
    prints: Open http://127.0.0.1:7450/#
  node-exporter:
    replace: {/var/lib/prometheus/node-exporter/: ""}
    then: cat larder-shop.prom
    prints: [larder_kept_bytes, larder_size_bytes, larder_session_bytes, larder_evictions_total, larder_recoveries_total]
  systemctl: {unrun: it installs units; the suite systemd runs their commands}

docs/php.md:
  getPage: {then: "expect_same(1, $page['total']);"}

docs/ruby.md:
  create_list: {then: "expect_same([1], places.where(group_id: 45, rate: 5..).map { _1['id'] })"}

docs/rust.md:
  "[dependencies]": {unrun: it is part of the user's crate; the page's doctests have the same dependencies}

docs/structures.md:
  RedisDriver: {needs: REDIS_RB_SOURCE, then: "redis.set('a', 1); expect_same('1', client.call('GET', 'a'))"}
  RedisHandler: {then: "$logger->error('Hello'); expect_same(1, $redis->llen('log'));"}
  larder_call: {prints: ann}

docs/symfony.md:
  LarderBundle::class:
    replace: {"// config/bundles.php": "$bundles = ["}
    then: "]; expect_same(true, class_exists(key($bundles)));"

docs/tags.md:
  loadPrice:
    then: expect_same([false, false, true], array_map($store->has(...), ['price:2', 'basket', 'price:1']));

docs/testing.md:
  .ci/run: {unrun: it runs this suite}
  test_other_php: {unrun: it needs a PHP compiled for the purpose}
  scripts/bench: {unrun: it takes minutes; the suite php-demo runs some rows}
  "# Builds:": {unrun: it is the head of a suite}
  peer_name:
    with: printf %s "$BLOCK" | php "$ROOT/benchmarks/report/report.php"
    prints: APCu 5.1.28

docs/zero-copy.md:
  apcu_delete: {then: "expect_same(['/', '/new'], array_keys($routes));"}

examples/rails/README.md:
  db/setup.rb:
    without: {../../scripts/build: this suite has built the gem}
    replace: {"export RUBYLIB": "cd examples/rails; export RUBYLIB", "\npuma ": "\npuma & "}
    prints: [X-Worker, '"total"']

examples/recipes/README.md:
  queue_drain.rb: {prints: player:982321}

examples/symfony/README.md:
  composer install: {unrun: it downloads packages; the suite php-symfony runs the shop}
