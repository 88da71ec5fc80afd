<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="old" prefix="a" suffix=".old" radical="1-2,7" speed="1Gf" bw="1GBps" lat="3us"
             sharing_policy="SHARED" bb_bw="800MBps" bb_lat="20us"/>
    <cluster id="new" prefix="b" suffix=".new" radical="0-2" speed="1Gf" bw="40Gbps" lat="1e-6s"
             limiter_link="3GBps"/>
    <link id="campus" bandwidth="600MBps" latency="100us" sharing_policy="FATPIPE"/>
    <zoneRoute src="old" dst="new" gw_src="aold_router.old" gw_dst="bnew_router.new">
      <link_ctn id="campus"/>
    </zoneRoute>
  </zone>
</platform>
