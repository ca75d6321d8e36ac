while read -r decision; do echo 0; done
