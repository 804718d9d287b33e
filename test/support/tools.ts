import path from 'node:path';

const prefix = path.resolve(import.meta.dirname, '../../.tools');
const program = (name) => path.join(prefix, 'bin', name);

export const tools = {
  terraform: program('terraform'),
  tofu: program('tofu'),
  opa: program('opa'),
  vault: program('vault'),
  etcd: program('etcd'),
  kubeApiServer: program('kube-apiserver'),
  helm: program('helm'),
  kubectl: program('kubectl'),
  openssl: program('openssl'),
  valkey: program('valkey-server'),
  pgbouncer: program('pgbouncer'),
  moto: program('moto_server'),
  bwrap: program('bwrap'),
  pasta: program('pasta'),
  dockerCompose: program('docker-compose'),
  jq: program('jq'),
  postgresBin: path.join(prefix, 'bin'),
  providerMirror: path.join(prefix, 'plugins'),
};

export const engines = [
  { name: 'terraform', path: tools.terraform },
  { name: 'opentofu', path: tools.tofu },
] as const;
