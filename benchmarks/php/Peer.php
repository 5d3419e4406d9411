<?php

declare(strict_types=1);

namespace Larder\Bench;

enum Peer
{
    /** APCu as installed, which passes arrays and objects through PHP's serializer. */
    case Apcu;

    /** APCu with whichever of its serializers proves fastest for the value. */
    case ApcuAtItsBest;

    /** Larder itself in one process, to show how it scales. */
    case OneProcess;

    /** Larder itself with `larder.images` off. */
    case WithoutImages;

    /** Larder itself, with no tags. */
    case Untagged;

    /** An array literal in a file that OPcache holds. */
    case OpcacheArray;
}
