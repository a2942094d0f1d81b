"""Serves Hive's metastore over Thrift on loopback. Usage: metastore.py PORT

Hive 2.3's launcher has no setting for the address and listens on every interface, so this script binds
the same handler to a loopback socket.
"""

import sys

from pyspark.java_gateway import launch_gateway


def serve_metastore(port: int) -> None:
    """Serve the metastore on `port` until the process is terminated."""
    jvm = launch_gateway().jvm
    hive, thrift = jvm.org.apache.hadoop.hive, jvm.org.apache.thrift
    configuration = hive.conf.HiveConf()
    handler = getattr(hive.metastore, "HiveMetaStore$HMSHandler")("ssnm-sql", configuration, False)
    proxy = hive.metastore.RetryingHMSHandler.getProxy(configuration, handler, False)
    socket = thrift.transport.TServerSocket(jvm.java.net.InetSocketAddress("127.0.0.1", port))
    arguments = getattr(thrift.server, "TThreadPoolServer$Args")(socket)
    arguments.processor(hive.metastore.TSetIpAddressProcessor(proxy))
    thrift.server.TThreadPoolServer(arguments).serve()


if __name__ == "__main__":
    serve_metastore(int(sys.argv[1]))
