"""What `SpiderPolicy` computes."""
