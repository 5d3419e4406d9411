<?php

declare(strict_types=1);

namespace App;

use Doctrine\DBAL\DriverManager;
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\ORMSetup;
use Psr\Cache\CacheItemPoolInterface;

/** With DoctrineBundle, this is `doctrine.orm.*_cache_driver: {type: pool, pool: …}`. */
final class Database
{
    public static function connect(
        string $folder,
        CacheItemPoolInterface $systemCache,
        CacheItemPoolInterface $resultCache,
    ): EntityManager {
        // That sets the metadata and query caches.
        $configuration = ORMSetup::createAttributeMetadataConfiguration([__DIR__], false, $folder, $systemCache);
        $configuration->setResultCache($resultCache);
        $parameters = ['driver' => 'pdo_sqlite', 'path' => "$folder/shop.sqlite"];

        return new EntityManager(DriverManager::getConnection($parameters, $configuration), $configuration);
    }
}
