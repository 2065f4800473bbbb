package main

var otherLeaf = leaf
