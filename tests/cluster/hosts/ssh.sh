# shellcheck shell=bash disable=SC2154
# The part of init.sh that gives every host a real sshd, with keys made for this cluster alone.

# Comes before the hosts, each of which starts with a copy of the mounts.
configure_ssh() {
    local folder=$state/ssh
    mkdir "$folder" /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f "$folder/host"
    ssh-keygen -q -t ed25519 -N '' -f "$folder/user"
    echo "* $(<"$folder/host.pub")" >"$folder/known_hosts"
    # The user's own settings and keys would come before these.
    [[ ! -d ~root/.ssh ]] || mount -t tmpfs -o mode=700 ssh ~root/.ssh
    cover /etc/ssh/ssh_config <<-EOF
		IdentityFile $folder/user
		IdentitiesOnly yes
		UserKnownHostsFile $folder/known_hosts
		UpdateHostKeys no
		BatchMode yes
		KexAlgorithms curve25519-sha256
	EOF
    # With PAM, as on Debian: without it sshd refuses an account that has a locked password.
    cat >"$folder/sshd_config" <<-EOF
		HostKey $folder/host
		AuthorizedKeysFile $folder/user.pub
		AuthenticationMethods publickey
		UsePAM yes
		PidFile none
		MaxStartups 100
		SetEnv ${login_environment[*]}
	EOF
    printf '%s required pam_permit.so\n' auth account session | cover /etc/pam.d/sshd
}

start_ssh() {
    local folder=$state/ssh host
    for host in "${hosts[@]}" login; do
        daemon "sshd-$host" on "$host" "$(command -v sshd)" -D -e -f "$folder/sshd_config"
    done
    for host in "${hosts[@]}" login; do
        await grep -q 'listening on ::' "$state/logs/sshd-$host"
    done
}
