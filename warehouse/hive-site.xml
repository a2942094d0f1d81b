<?xml version="1.0"?>
<!-- The local cluster's metastore. Derby's files and the tables are stored in the cluster's home directory. -->
<configuration>
  <property>
    <name>javax.jdo.option.ConnectionURL</name>
    <value>jdbc:derby:;databaseName=metastore;create=true</value>
  </property>
  <property><name>hive.metastore.warehouse.dir</name><value>file://${user.dir}/tables</value></property>
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
  <property><name>hive.async.log.enabled</name><value>false</value></property>
</configuration>
