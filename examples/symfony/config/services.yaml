larder:
    http_cache: true

framework:
    secret: example
    router: {utf8: true}
    http_cache: {enabled: true, trace_level: short}
    session:
        handler_id: larder.session_handler
        storage_factory_id: session.storage.factory.native
    lock: larder
    cache:
        app: cache.adapter.larder
        system: cache.adapter.larder
        pools:
            catalog.cache: {tags: true}
            doctrine.system_cache: {adapter: cache.system}
            doctrine.result_cache: {adapter: cache.app}
    rate_limiter:
        search: {policy: sliding_window, limit: 10, interval: 1 hour}

services:
    _defaults: {autowire: true, autoconfigure: true}

    App\Shop:
        arguments: {$limiter: '@limiter.search'}
        tags: [controller.service_arguments]
    App\SetupCommand: ~

    Doctrine\ORM\EntityManagerInterface:
        factory: [App\Database, connect]
        arguments: ['%kernel.project_dir%/var', '@doctrine.system_cache', '@doctrine.result_cache']
