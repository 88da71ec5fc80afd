extends: h100-roce
description: h100-roce with each message sprayed over all paths, as by Spectrum-X or Ultra Ethernet
fabric:
  routing: adaptive
