# Every key that is not here has a default that describes this generation.
description: two-socket nodes with one ConnectX-4 each, on an EDR fat tree
fabric:
  topology: fat_tree
  radix: 36                   # datasheet
node:
  sockets: 2
