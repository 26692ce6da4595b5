<?xml version="1.0"?>
<package format="3">
  <name>daho</name>
  <version>0.1.0</version>
  <description>Decentralized optimization for teams of robots</description>
  <maintainer email="daho@example.com">The daho authors</maintainer>
  <license file="LICENSE">MIT</license>

  <buildtool_depend version_gte="4.4">cmake</buildtool_depend>
  <build_depend>eigen</build_depend>
  <build_export_depend>eigen</build_export_depend>

  <export>
    <build_type>cmake</build_type>
  </export>
</package>
