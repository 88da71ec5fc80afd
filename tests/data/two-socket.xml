<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<!-- An invented node: a GPU and an adapter under one switch, then a GPU and a dual-port adapter on root ports. -->
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000003" complete_nodeset="0x00000003" allowed_cpuset="0x00000001" allowed_nodeset="0x00000001" gp_index="1">
    <object type="Package" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="2">
      <object type="NUMANode" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="3" local_memory="1073741824"/>
      <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="4"/>
      <object type="Bridge" gp_index="5" bridge_type="0-1" depth="0" bridge_pci="0000:[00-04]">
        <object type="Bridge" gp_index="6" bridge_type="1-1" depth="1" bridge_pci="0000:[01-04]" pci_busid="0000:00:01.0" pci_type="0604 [1000:c010] [0000:0000] 00" pci_link_speed="32.0">
          <object type="Bridge" gp_index="7" bridge_type="1-1" depth="1" bridge_pci="0000:[02-04]" pci_busid="0000:01:00.0" pci_type="0604 [1000:c010] [0000:0000] 00" pci_link_speed="32.0">
            <object type="Bridge" gp_index="8" bridge_type="1-1" depth="1" bridge_pci="0000:[03-03]" pci_busid="0000:02:00.0" pci_type="0604 [1000:c010] [0000:0000] 00" pci_link_speed="32.0">
              <object type="PCIDev" gp_index="9" pci_busid="0000:03:00.0" pci_type="0302 [10de:20b0] [0000:0000] a1" pci_link_speed="32.0">
                <object type="OSDev" gp_index="10" name="nvml0" osdev_type="1"/>
              </object>
            </object>
            <object type="Bridge" gp_index="11" bridge_type="1-1" depth="1" bridge_pci="0000:[04-04]" pci_busid="0000:02:01.0" pci_type="0604 [1000:c010] [0000:0000] 00" pci_link_speed="32.0">
              <object type="PCIDev" gp_index="12" pci_busid="0000:04:00.0" pci_type="0207 [15b3:101b] [0000:0000] 00" pci_link_speed="16.0">
                <object type="OSDev" gp_index="13" name="mlx5_0" osdev_type="3">
                  <info name="Port1State" value="4"/>
                </object>
              </object>
            </object>
          </object>
        </object>
        <object type="PCIDev" gp_index="14" pci_busid="0000:00:02.0" pci_type="0300 [1a03:2000] [0000:0000] 41" pci_link_speed="0.25"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="15">
      <object type="NUMANode" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="16" local_memory="1073741824"/>
      <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="17"/>
      <object type="Bridge" gp_index="18" bridge_type="0-1" depth="0" bridge_pci="0000:[80-82]">
        <object type="Bridge" gp_index="19" bridge_type="1-1" depth="1" bridge_pci="0000:[81-81]" pci_busid="0000:80:01.0" pci_type="0604 [1000:c010] [0000:0000] 00" pci_link_speed="32.0">
          <object type="PCIDev" gp_index="20" pci_busid="0000:81:00.0" pci_type="0302 [10de:20b0] [0000:0000] a1" pci_link_speed="32.0">
            <object type="OSDev" gp_index="21" name="nvml1" osdev_type="1"/>
          </object>
        </object>
        <object type="Bridge" gp_index="22" bridge_type="1-1" depth="1" bridge_pci="0000:[82-82]" pci_busid="0000:80:02.0" pci_type="0604 [1000:c010] [0000:0000] 00" pci_link_speed="32.0">
          <object type="PCIDev" gp_index="23" pci_busid="0000:82:00.0" pci_type="0207 [15b3:101b] [0000:0000] 00" pci_link_speed="32.0">
            <object type="OSDev" gp_index="24" name="mlx5_1" osdev_type="3">
              <info name="Port1State" value="4"/>
            </object>
          </object>
          <object type="PCIDev" gp_index="25" pci_busid="0000:82:00.1" pci_type="0207 [15b3:101b] [0000:0000] 00" pci_link_speed="32.0">
            <object type="OSDev" gp_index="26" name="mlx5_2" osdev_type="3">
              <info name="Port1State" value="1"/>
            </object>
          </object>
        </object>
      </object>
    </object>
  </object>
  <distances2 type="OSDev" nbobjs="2" kind="9" name="NVLinkBandwidth" indexing="gp">
    <indexes length="6">10 21 </indexes>
    <u64values length="30">1000000 100000 100000 1000000 </u64values>
  </distances2>
</topology>
