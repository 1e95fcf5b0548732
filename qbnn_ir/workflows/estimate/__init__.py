"""`estimate`: what a whole search takes on a fault-tolerant machine, and on a classical one."""
