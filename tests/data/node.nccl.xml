<!-- Two GPUs beside an adapter, and one on the other socket. -->
<system version="1">
  <cpu numaid="0" arch="x86_64">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:12:00.0" class="0x030200" link_speed="16 GT/s" link_width="16">
        <gpu dev="1" sm="80" gdr="1"><nvlink target="0000:11:00.0" count="4" tclass="0x030200"/></gpu>
      </pci>
      <pci busid="0000:11:00.0" class="0x030200" link_speed="16 GT/s" link_width="0">
        <gpu dev="0" sm="80" gdr="1"><nvlink target="0000:12:00.0" count="4" tclass="0x030200"/></gpu>
      </pci>
      <pci busid="0000:13:00.0" class="0x020700" link_speed="16 GT/s" link_width="8">
        <nic><net name="mlx5_0" dev="0" speed="50000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
    <nic><net name="veth0" dev="1" speed="10000" port="0" guid="0x2" gdr="0"/></nic>
  </cpu>
  <cpu numaid="1" arch="x86_64">
    <pci busid="0000:80:00.0" class="0x030200" link_speed="8 GT/s" link_width="16">
      <gpu dev="2" sm="80" gdr="1"/>
    </pci>
  </cpu>
</system>
