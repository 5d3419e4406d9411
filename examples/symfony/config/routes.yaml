summary: {path: /, methods: GET, controller: App\Shop::summary}
product: {path: '/products/{id<\d+>}', methods: GET, controller: App\Shop::product}
reprice: {path: '/products/{id<\d+>}/raise-price', methods: POST, controller: App\Shop::raisePrice}
search: {path: /search, methods: GET, controller: App\Shop::search}
basket: {path: /basket, methods: POST, controller: App\Shop::addToBasket}
