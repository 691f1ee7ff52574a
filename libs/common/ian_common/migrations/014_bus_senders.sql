-- Deals the partitions of the reply topic out to the processes that send commands.
CREATE SEQUENCE bus_senders;
