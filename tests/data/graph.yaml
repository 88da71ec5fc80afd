# Two racks, joined by two short cables and by a slower way round.
hosts: "n[0-7]"
switches: [left, right, spare]
cables:
  - ["n[0-3]", left]
  - ["n[4-7]", right]
  - {from: left, to: right, count: 2, bandwidth: HDR, latency: 10ns}
  - {from: spare, to: [left, right], bandwidth: 40Gb/s}
