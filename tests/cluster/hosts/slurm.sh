# shellcheck shell=bash disable=SC2154
# The part of init.sh that runs Slurm: the controller on login, and a node on each other host.

# node_name INDEX
node_name() {
    if [[ $node_prefix ]]; then
        echo "$node_prefix$(($1 + 1))"
    else
        echo "${hosts[$1]}"
    fi
}

# Control groups belong to the whole machine, so processes are tracked and bound without them.
configure_slurm() {
    local index hardware
    hardware=$(slurmd -C | grep -o 'CPUs=.*')
    echo CgroupPlugin=cgroup/v1 >"$1/cgroup.conf"
    cat >"$SLURM_CONF" <<-EOF
		ClusterName=test
		SlurmctldHost=login
		SlurmUser=root
		StateSaveLocation=$1/controller
		SlurmctldPidFile=$1/controller/pid
		SlurmdSpoolDir=$1/%n
		SlurmdPidFile=$1/%n/pid
		TmpFS=$1/%n/tmp
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/affinity
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
		ReturnToService=2
		KillWait=5
		PartitionName=all Nodes=ALL Default=YES
	EOF
    for index in "${!hosts[@]}"; do
        mkdir -p "$1/$(node_name "$index")/tmp"
        echo "NodeName=$(node_name "$index") NodeHostname=${hosts[index]} $hardware" >>"$SLURM_CONF"
    done
}

nodes_are_idle() {
    [[ $(on login sinfo --noheader --format '%D %t') == "${#hosts[@]} idle" ]]
}

start_slurm() {
    local folder=$state/slurm index
    export SLURM_CONF=$folder/slurm.conf
    mkdir -p "$folder/controller" /run/munge
    (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
    daemon munged munged --foreground --key-file "$folder/munge.key" --seed-file "$folder/seed"
    configure_slurm "$folder"
    await test -S /run/munge/munge.socket.2
    daemon slurmctld on login slurmctld -D
    # A node that finds no controller waits for seconds before it tries again.
    await grep -q 'Running as primary' "$state/logs/slurmctld"
    for index in "${!hosts[@]}"; do
        daemon "slurmd-${hosts[index]}" on "${hosts[index]}" slurmd -D -N "$(node_name "$index")"
    done
    await nodes_are_idle
}
