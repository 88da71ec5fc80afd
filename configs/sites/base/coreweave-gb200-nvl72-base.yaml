# What CoreWeave's job examples state. They say nothing of the fabric between the racks.
extends: gb200-nvl72
description: CoreWeave's GB200 NVL72 racks, joined by InfiniBand
library:
  nccl: {version: 2.26}
