<?xml version="1.0" encoding="UTF-8"?>
<!--
  Every database's defaults are built in. A section here overrides only what it names, for every
  task of that database_type. docs/settings.md describes each setting.
-->
<databases xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
           xsi:noNamespaceSchemaLocation="databases.xsd">
  <!--
  <database type="mysql">
    <driver>org.mariadb.jdbc.Driver</driver>
    <url>jdbc:mariadb://{server}:{port}/{database}</url>
    <type name="binary">MEDIUMBLOB</type>
    <name_limit>30</name_limit>
    <compare_query>SELECT sys_id FROM %s WHERE sys_id = "%s"</compare_query>
  </database>
  -->
</databases>
