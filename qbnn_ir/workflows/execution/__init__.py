"""Running programs on the SDKs' simulators and on devices."""
