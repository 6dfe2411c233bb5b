"""What a page holds, as pure functions of its HTML. Nothing here touches the network."""
